"""A to-do list that every worktree of a repository shares: todo.py [add TITLE | done ID | log]"""

import sys
import uuid
from dataclasses import dataclass

from gitstate import Collection, Repository


@dataclass
class Todo:
    title: str


todos = Collection(Repository.find(), "refs/todo/items", Todo)

match sys.argv[1:]:
    case ["add", title]:
        id = uuid.uuid4().hex[:8]
        todos.update(lambda _: {id: Todo(title)}, f"Add {title}")
        print(id)
    case ["done", id] if id in todos.read():
        todos.update(lambda _: {id: None}, f"Finish {id}")
    case ["log"]:
        for revision in todos.history():
            print(revision.message)
    case []:
        for id, todo in sorted(todos.read().items()):
            print(id, todo.title)
    case _:
        sys.exit(__doc__)
