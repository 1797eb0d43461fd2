"""This package finds the turn that wrote a line, a file or a commit, by the hashes of its lines.

It joins what `recall` remembers with git's history and the code notes. Start with `answer`.
"""
