replicaCount: 1
auth: {allowAnonymous: true}
valkey: {enabled: false}
podDisruptionBudget: {enabled: false}
