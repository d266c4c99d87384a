"""Reading, writing and editing tables in CSV files and workbooks."""
