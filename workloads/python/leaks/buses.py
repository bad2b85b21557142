"""Runs each task on a bus of its own, which it starts and stops."""

from cherrypy.process.wspbus import Bus


def run(number: int) -> None:
    bus = Bus()
    for step in range(40):
        bus.publish("main", number, step)
    bus.start()
    bus.exit()


for number in range(40_000):
    run(number)
