"""The benchmark's problem distributions. The order of their draws is dm-clrs's."""
