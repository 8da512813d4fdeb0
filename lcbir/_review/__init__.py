"""The logic of a review, without Streamlit: views, paging, progress and the audit sample."""
