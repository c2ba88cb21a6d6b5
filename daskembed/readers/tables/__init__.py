"""Tables, from text, workbooks and data frames."""
