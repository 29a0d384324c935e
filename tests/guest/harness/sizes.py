MiB = 1 << 20
GiB = 1 << 30
PAGE = 2 * MiB


def page_bytes(size):
    return {"64Ki": 64 << 10, "2Mi": PAGE, "32Mi": 32 * MiB, "1Gi": GiB}[size]
