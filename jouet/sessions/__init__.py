"""The agents' past sessions: finding their transcripts, reading them, and what they cost."""
