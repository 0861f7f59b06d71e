"""What surrounds a learning loop: its steps, its history, when it stops and what it then says."""
