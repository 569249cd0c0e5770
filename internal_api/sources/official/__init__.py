"""The Treasury's and IBGE's figures: imported from files, or fetched, and kept in SQLite."""
