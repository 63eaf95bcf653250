"""The vendor's CSV files, also after a spreadsheet has saved them."""
