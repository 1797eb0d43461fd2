"""Where the context goes: what each model call carries, what that costs, and cutting it.

A "prompt" here is one call of the model. `measuring` reads the transcripts, `report` and `rows`
add them up, and `actions` changes the user's files, after a preview and a yes.
"""
