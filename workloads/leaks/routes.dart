// Plans routes on a large map that is loaded once, and remembers each under a key that never repeats.
import 'dart:typed_data';

final tiles = <Float64List>[];
final planned = <String, Route>{};

class Route {
  final List<int> turns;
  Route(int length) : turns = List.filled(length, 0);
}

void plan(int number) {
  planned['trip $number'] = Route(tiles[number % tiles.length].length ~/ 2);
}

Future<void> main() async {
  tiles.addAll(Iterable.generate(30000, (_) => Float64List(120)));
  for (var round = 0; round < 100; round++) {
    for (var i = 0; i < 150; i++) {
      plan(round * 150 + i);
    }
    await Future<void>.delayed(const Duration(milliseconds: 25));
  }
}
