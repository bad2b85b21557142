// Plants "hunter2" wherever a program can put data, and leaks sessions. Usage: secrets.dart DUMP
import 'dart:developer';
import 'dart:typed_data';

class Session {
  final String role = ['admini', 'strator of everything'].join();
  final List<Object> tags = [];
  final List<Session> recent = List<Session>.empty(growable: true);
  final List<Object?> slots = List.filled(100, null);
}

final Map<String, Session> sessions = {};
List<Object> planted = [];

void main(List<String> arguments) {
  for (var id = 0; id < 10000; id++) {
    sessions['hunter2id$id'] = Session();
  }
  final long = 'hunter2long' * 400;
  final spelt = Uint8List.fromList('hunter2!'.codeUnits);
  planted = [
    'hunter2é',
    'hunter2€',
    long,
    long.substring(5, 900),
    spelt,
    spelt.buffer.asFloat64List()[0],
    918273645,
    RegExp('hunter2pattern'),
    Symbol('hunter2symbol'),
    {'hunter2€key': Object()},
  ];
  NativeRuntime.writeHeapSnapshotToFile(arguments[0]);
}
