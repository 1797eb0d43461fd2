"""Read the sessions of Qwen Code."""
