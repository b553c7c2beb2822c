# The generator knows JSON and text, but not that these are kinds of them.
content_type_overrides:
  application/problem+json: application/json
literal_enums: true
