"""Works out from the head of a file how it reads: its format, its columns and its tag scheme."""
