version: v2
lint:
  use: [STANDARD]
  # Google's API guidelines have standard methods return the resource itself.
  ignore_only:
    RPC_REQUEST_RESPONSE_UNIQUE: [pipesight/v1/inspection_service.proto]
    RPC_RESPONSE_STANDARD_NAME: [pipesight/v1/inspection_service.proto]
breaking:
  use: [FILE]
