"""Work that goes round and gets nowhere."""
