"""The types that every stage shares, and the pipeline that joins the stages."""
