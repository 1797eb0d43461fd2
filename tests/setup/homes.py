import json
import tomllib

LAUNCHER = ".local/share/jouet/bin/jouet"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    path.write_bytes(text.encode())
    return path


def load(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text("utf-8-sig"))


def tree(folder):
    """Every folder, and every file with its bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def group(*commands):
    return {"hooks": [{"type": "command", "command": command} for command in commands]}


def commands(path, event):
    return [hook["command"] for entry in load(path)["hooks"][event] for hook in entry["hooks"]]
