"""This package has the code that only Gemini CLI needs."""
