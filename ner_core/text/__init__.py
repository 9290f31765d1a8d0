"""Raw text into tokens and sentences, and tokens into the spellings that a network sees."""
