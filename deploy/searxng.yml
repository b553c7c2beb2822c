use_default_settings: true

server:
  # It signs browsers' cookies and image links, and no browser can reach this instance.
  # Replace it before you publish SearXNG's port.
  secret_key: only-sluice-calls-this-instance
  # The limiter would take the gateway for a bot.
  limiter: false
  image_proxy: false

search:
  formats: [html, json]
