"""This package measures what each model call carries and costs, and helps to cut it.

In field names, a "prompt" is one model call. `measuring` reads the transcripts, `report` and `rows`
add them up, and `actions` changes the user's files, after a preview and a yes.
"""
