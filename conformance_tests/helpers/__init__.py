"""Inputs and bounds that several families of cases share."""
