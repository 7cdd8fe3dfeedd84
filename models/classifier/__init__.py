"""The recipe of the classifier behind `hate`, `violence`, `toxicity`, `scam` and `llm_voice`."""
