"""This package asks GitHub about pull requests, issues and checks.

It imports no feature, and gql only to send a request.
"""
