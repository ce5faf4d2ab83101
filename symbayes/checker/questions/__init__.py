"""What is asked: each kind of question reads an answer and judges it against its key."""
