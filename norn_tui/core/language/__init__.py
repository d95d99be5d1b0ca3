"""Words, stems and passages: how a text is cut up for search."""
