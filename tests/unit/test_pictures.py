"""The encoder and its pacing, against an independent decoder."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from handover.host.picture.screen import Rect
from handover.host.picture.stream import MAX_WINDOW, Stream
from tests.support.pictures import Canvas

SIZES = [(200, 150), (333, 217)]
rng = np.random.default_rng


def texture(seed, width, height, *, photo):
    if photo:
        return rng(seed).integers(0, 1 << 24, (height, width), np.uint32)
    return rng(seed).choice(np.array([0xFFFFFF, 0xFFFFFF, 0, 0x808080], np.uint32), (height, width))


class Link:
    """A screen, a stream, and a viewer whose acks the test hands over, delays or drops."""

    def __init__(self, width, height):
        self.stream, self.canvas, self.now, self.acks, self.sizes = Stream(), Canvas(), 0.0, [], []
        self.show(texture(0, width, height, photo=False))

    def show(self, pixels, area=None):
        self.screen = pixels
        self.stream.see(pixels, area or Rect.of(pixels), self.now)

    def run(self, seconds=0.01):
        self.now += seconds
        while (due := self.stream.wake_at()) is not None and due <= self.now:
            message = self.stream.produce(self.now)
            self.sizes.append(len(message))
            self.acks.append(self.canvas.paint(message))

    def settle(self, round_trip=0):
        """From here on, new acks arrive."""
        self.acks.clear()
        while (due := self.stream.wake_at()) is not None:
            self.run(max(due - self.now, 0) + 0.001)
            self.now += round_trip
            while self.acks:
                self.stream.acknowledge(self.acks.pop(0), self.now)

    def matches(self):
        return np.array_equal(self.canvas.pixels, self.screen[..., None].view(np.uint8)[..., 2::-1])


seeds, fractions = st.integers(0, 1000), st.floats(0, 0.99)
steps = st.one_of(
    st.tuples(st.just("paint"), seeds, st.booleans(), fractions, fractions, fractions, fractions),
    st.tuples(st.just("scroll"), seeds, st.booleans(), st.integers(-140, 140), fractions),
    st.tuples(st.just("resize"), st.sampled_from(SIZES)),
    st.tuples(st.just("ack"), fractions),
    st.tuples(st.just("lose")),
    st.tuples(st.just("wait"), st.sampled_from([0.001, 0.02, 0.3, 2])),
)


@settings(max_examples=150)
@given(st.sampled_from(SIZES), st.lists(steps, min_size=4, max_size=30))
def test_any_pictures_with_any_acks_lost_or_late_leave_the_viewer_with_the_last(size, script):
    link = Link(*size)
    for step in script:
        pixels = link.screen.copy()
        height, width = pixels.shape
        match step:
            case "paint", seed, photo, x, y, w, h:
                left, top = int(x * width), int(y * height)
                area = Rect(left, top, left + 1 + int(w * (width - left)), top + 1 + int(h * (height - top)))
                pixels[area.slices] = texture(seed, width, height, photo=photo)[area.slices]
                link.show(pixels, area)
            case "scroll", seed, photo, by, sidebar:
                part = pixels[:, int(sidebar * width / 3) :]
                part[:] = np.roll(part, -by, axis=0)
                fresh = slice(height - by, None) if by > 0 else slice(0, -by)
                part[fresh] = texture(seed, part.shape[1], height, photo=photo)[fresh]
                link.show(pixels)
            case "resize", new_size:
                link.show(texture(1, *new_size, photo=True))
            case "ack", which if link.acks:
                link.stream.acknowledge(link.acks.pop(int(which * len(link.acks))), link.now)
            case ("lose",):
                link.acks.clear()
        link.run(step[1] if step[0] == "wait" else 0.001)
    link.settle()
    assert link.matches()


def test_a_scroll_sends_little_more_than_the_new_rows():
    page = texture(5, 640, 2000, photo=False)
    link = Link(640, 480)
    link.show(page[:480].copy())
    link.settle()
    whole, link.sizes = sum(link.sizes), []
    scrolled = page[37:517].copy()
    scrolled[:, :100] = page[:480, :100]  # A sidebar that stays.
    link.show(scrolled)
    link.settle()
    assert link.matches()
    assert sum(link.sizes) < whole / 6


def test_an_unchanged_screen_sends_nothing():
    link = Link(320, 240)
    link.settle()
    link.sizes.clear()
    link.show(link.screen.copy())
    link.run(60)
    assert link.sizes == []


def test_a_viewer_that_never_answers_is_sent_a_bounded_amount():
    link = Link(320, 240)
    for seed in range(200):
        link.show(texture(seed, 320, 240, photo=True))
        link.run(0.5)
    assert sum(link.sizes) < MAX_WINDOW / 4
    link.settle()
    assert link.matches()


def test_a_letter_overtakes_a_video_that_fills_the_link():
    link = Link(640, 480)
    link.settle()
    link.run(1)

    def play(frame):
        link.screen[:400] = texture(frame, 640, 400, photo=True)
        link.show(link.screen)
        link.run(0.04)

    for frame in range(5):
        play(frame)
    assert not link.stream.room()
    before = link.canvas.pixels[448:464, 16:32].copy()
    link.screen[448:464, 16:32] = 0
    play(5)
    link.stream.acknowledge(link.acks[-1], link.now)
    play(6)
    assert link.stream.encoder.unsent_tiles
    assert link.canvas.pixels[448:464, 16:32].mean() < before.mean() / 4


def play_video(link, seconds, *, bytes_a_second, round_trip):
    """Thirty pictures a second above a still strip. Yields each time that the viewer's whole video is a new one."""
    scene = Image.fromarray(rng(1).integers(0, 256, (150, 250, 4), np.uint8), "RGBX").resize((1000, 600))
    scene, due, busy_until = np.frombuffer(scene.tobytes(), np.uint32).reshape(600, 1000) & 0xFFFFFF, [], 0
    for step in range(seconds * 30):
        link.screen[:400] = scene[step % 200 :, step * 3 % 360 :][:400, :640]
        while due and due[0] <= link.now:
            link.stream.acknowledge(link.acks.pop(0), due.pop(0))
        before, sent = link.canvas.pixels.copy(), len(link.sizes)
        link.show(link.screen)
        link.run(1 / 30)
        for size in link.sizes[sent:]:
            busy_until = max(busy_until, link.now) + size / bytes_a_second
            due.append(busy_until + round_trip)
        if (before != link.canvas.pixels)[:400].any(axis=2).mean() > 0.9:
            yield link.now


def test_on_a_slow_link_a_video_is_shrunk_and_a_letter_is_not():
    link = Link(640, 480)
    link.settle(round_trip=0.1)
    link.run(1)
    began, shown = link.now, []
    for at in play_video(link, 4, bytes_a_second=250_000, round_trip=0.1):
        shown.append(at)
        link.screen[448:464, 16:32] = texture(9, 16, 16, photo=False)
    assert sum(at > began + 2 for at in shown) >= 2 * 15
    assert np.array_equal(link.canvas.pixels[400:, :, 2], link.screen[400:] & 0xFF)
    link.settle()
    assert link.matches()


def test_on_a_quick_link_a_video_comes_to_its_full_size():
    link = Link(640, 480)
    link.settle()
    assert len(list(play_video(link, 2, bytes_a_second=12_000_000, round_trip=0.01))) > 50
    assert np.abs(link.canvas.pixels[:400, :, 2].astype(int) - (link.screen[:400] & 0xFF)).mean() < 20
    assert not np.array_equal(link.canvas.pixels[:400:2], link.canvas.pixels[1:400:2])
