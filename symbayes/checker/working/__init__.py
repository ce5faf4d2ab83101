"""Written working: text becomes rows (rows.py), each row a claim (claims.py), and each claim a finding (judging.py)."""
