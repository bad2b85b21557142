// Plants the lines of secrets.txt as values, keys and numbers, and leaks sessions and the entries
// under a secret key. Usage: planted.dart [DUMP]
import 'dart:developer';
import 'dart:io';

class Session {
  final String token;
  final List<Object?> history = List.filled(40, null);
  Session(this.token);
}

class Registry {
  final Map<String, Session> sessions = {};
}

/// Each list is a table of values, and then those that spell the first secret.
class Spelt {
  final List<int> integers;
  final List<String> numerals;
  final List<bool> flags;

  Spelt(List<int> letters)
    : integers = [for (var letter = 0; letter < 26; letter++) letter, ...letters],
      numerals = [for (var letter = 0; letter < 26; letter++) letter, ...letters]
          .map((letter) => '${letter + 10}')
          .toList(),
      flags = [false, true, for (final letter in letters) letter > 12];
}

final registry = Registry();
final Map<String, List<Object>> byUser = {};
final List<Object> planted = [];

void main(List<String> arguments) {
  final secrets = File('secrets.txt').readAsLinesSync();
  planted.add(Spelt([for (final unit in secrets[0].codeUnits) unit - 97]));
  for (final secret in secrets) {
    planted.add([secret, Symbol(secret), RegExp(secret)..hasMatch(secret), StateError(secret)]);
  }
  for (var id = 0; id < 5000; id++) {
    final token = '${secrets[id % secrets.length]}-$id';
    registry.sessions[token] = Session(token);
    byUser.putIfAbsent(secrets[1], () => []).add(List<Object?>.filled(20, null));
  }
  if (arguments.isNotEmpty) NativeRuntime.writeHeapSnapshotToFile(arguments[0]);
}
