"""Masks secrets and cuts long payloads, before an event is stored or sent anywhere."""

from critiqor.masking.payloads import LONGEST_TEXT, protect
from critiqor.masking.text import mask, masked_kinds, masked_values

__all__ = ["LONGEST_TEXT", "mask", "masked_kinds", "masked_values", "protect"]
