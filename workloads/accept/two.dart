// dart two.dart list|map SECOND [TICKS [DUMP]]: the same as two.cjs.
import 'dart:developer';
import 'dart:typed_data';

class Known {
  final rows = Int64List(100);
}

class Fresh {
  final rows = Int64List(100);
}

final steady = <Object>[], list = <Object>[], fresh = <Object>[];
final map = <String, Object>{};

Future<void> main(List<String> args) async {
  final second = args[1], ticks = args.length > 2 ? int.parse(args[2]) : 300;
  void keep(Object object) => args[0] == 'map'
      ? map['key-of-entry-${map.length}'] = object
      : list.add(object);

  steady.addAll(List.generate(2000, (_) => Known()));
  for (var tick = 1; tick <= ticks; tick++) {
    for (var count = 0; count < 100; count++) {
      keep(Known());
    }
    for (var count = 0; count < 8 && second != 'none'; count++) {
      final object = second == 'same' ? Known() : Fresh();
      second == 'entry' ? keep(object) : fresh.add(object);
    }
    if (args.length > 3 && tick % (ticks ~/ 2) == 0) {
      NativeRuntime.writeHeapSnapshotToFile('${args[3]}-${tick ~/ (ticks ~/ 2)}');
    }
    await Future<void>.delayed(const Duration(milliseconds: 10));
  }
}
