"""Qualcomm HTP cycle counts, each with the field, shape and scenario that make it comparable."""
