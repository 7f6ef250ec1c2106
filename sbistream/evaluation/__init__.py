"""Scores against ground truth: the SBI and CDnet metrics, their datasets, tables and reports."""
