// Fills one of each collection, and writes a snapshot and what their own iterators give.
// Usage: entries.dart SNAPSHOT LISTING
import 'dart:collection';
import 'dart:developer';
import 'dart:io';

class Shop {
  static final notes = ['of the class'];
}

final notes = ['of the library'];
final keys = List.generate(100, (n) => 'ключ$n');
final all = <String, Object>{};
final callback = spell;

Map<Object?, Object?> filledMap(Map<Object?, Object?> map) {
  for (final (n, key) in keys.indexed) {
    map[key] = ['v$n', -n, null][n % 3];
  }
  if (map is! SplayTreeMap) map[null] = 'of null';
  return map..removeWhere((key, _) => '$key'.endsWith('5'));
}

Set<Object?> filledSet(Set<Object?> set) => set
  ..addAll([...keys, if (set is! SplayTreeSet) null])
  ..removeWhere((key) => '$key'.endsWith('5'));

Queue<Object?> filledQueue(Queue<Object?> queue) {
  queue.addAll([...keys, null]);
  // Around the end of a ring.
  for (var n = 0; n < 60; n++) {
    queue.add(queue.removeFirst());
  }
  return queue;
}

String spell(Object? value) => switch (value) {
  String() || StringBuffer() => '"$value"',
  DateTime() => value.toIso8601String(),
  _ => '$value',
};

void main(List<String> files) {
  for (final collection in <Object>[
    ...[<Object?, Object?>{}, Map<Object?, Object?>.identity(), HashMap<Object?, Object?>()].map(filledMap),
    filledMap(HashMap.identity()),
    filledMap(LinkedHashMap(equals: (a, b) => a == b, hashCode: (_) => 1)),
    filledMap(HashMap(equals: (a, b) => a == b, hashCode: (_) => 1)),
    filledMap(SplayTreeMap()),
    Map<Object?, Object?>.unmodifiable(filledMap({})),
    ...[<Object?>{}, Set<Object?>.identity(), HashSet<Object?>(), SplayTreeSet<Object?>()].map(filledSet),
    filledQueue(Queue()),
    filledQueue(DoubleLinkedQueue()),
    [...keys]..removeRange(3, 90),
    List<String?>.filled(2, null),
    UnmodifiableListView(keys),
    const ['k'],
    const {'k': 1},
    const {'k'},
    <int>[],
    <int, int>{},
    [true, 2.5, 1 << 62, -1 << 63, StringBuffer('built')..write(1), DateTime.utc(2024, 2, 29, 1, 2, 3, 456)],
  ]) {
    all['${collection.runtimeType} ${all.length}'] = collection;
  }
  final lines = [
    for (final MapEntry(key: name, :value) in all.entries) ...[
      '= $name',
      if (value is Map)
        for (final entry in value.entries) '${spell(entry.key)}\t${spell(entry.value)}'
      else
        for (final (index, element) in (value as Iterable).indexed) '$index\t${spell(element)}',
    ],
  ];
  File(files[1]).writeAsStringSync(lines.join('\n'));
  print([notes, Shop.notes, callback]);
  NativeRuntime.writeHeapSnapshotToFile(files[0]);
}
