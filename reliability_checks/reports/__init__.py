"""Results to text: `formats` is the table of reports, and `wording` has every finding's words."""
