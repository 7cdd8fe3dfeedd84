"""What is done to a piece of text: whose words, which language, what time, and how it is shown safely."""
