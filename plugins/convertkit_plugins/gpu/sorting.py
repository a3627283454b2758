"""A stable radix sort on the device, of a number of keys that only the device knows."""

from convertkit_plugins.gpu.device import Buffer, Device

HIDDEN = 0xFFFF_FFFF
"""Items with this key are left out."""
_BLOCK = 2048
_DIGITS = 256


class Sorter:
    """Fill `keys`, put their number in `sizes[0]`, and call `sort`."""

    def __init__(self, device: Device, name: str, capacity: int) -> None:
        self._device, self._blocks = device, -(-capacity // _BLOCK)
        self._keys = [device.scratch((name, "keys", side), 4 * capacity) for side in (0, 1)]
        self._order = [device.scratch((name, "order", side), 4 * capacity) for side in (0, 1)]
        self._table = device.scratch((name, "table"), 4 * _DIGITS * (self._blocks + 1))
        self.keys = self._keys[0]
        self.sizes = device.scratch((name, "sizes"), 8)

    def sort(self, bits: int) -> tuple[Buffer, Buffer]:
        """The keys in the order of their lowest `bits`, and their old places.

        `sizes[1]` becomes the number of those that were not hidden.
        """
        side = 0
        for shift in range(0, max(bits, 1), 8):
            given = {
                "shift": shift,
                "blocks": self._blocks,
                "keys": self._keys[side],
                "order": self._order[side],
                "sorted_keys": self._keys[1 - side],
                "sorted_order": self._order[1 - side],
                "table": self._table,
                "sizes": self.sizes,
            }
            self._device.run("sort.count", self._blocks, 1, **given)
            self._device.run("sort.add_up", _DIGITS, 1, **given)
            self._device.run("sort.scatter", self._blocks, 1, **given)
            side = 1 - side
        return self._keys[side], self._order[side]
