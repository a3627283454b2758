"""A deflate encoder (RFC 1951) for SPZ's arrays, whose output any inflater reads.

zlib searches long for repeats and takes each one that it finds. But in these arrays a byte needs so
few bits that most repeats cost more than the bytes that they replace. This encoder looks at one
earlier place only, and takes the repeat if it saves bits, which is both faster and smaller.

Inner loops index with unsigned numbers, which spares numba's test for negative ones.
"""
