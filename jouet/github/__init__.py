"""What GitHub says of a pull request. It imports no feature, and gql only to send a request."""
