"""All that a collection keeps, and all the SQL. It deals in numbers, arrays and bytes."""
