"""The server beside Streamlit: its guard, routes, uploads and background jobs."""
