// Keeps four million objects in a variable of `main`, and ends as its argument says.
//
// Usage: dart bulk.dart ends|runs-on
import 'dart:async';
import 'dart:io';

class Item {
  final int number;
  Item(this.number);
}

Future<void> main(List<String> arguments) async {
  final items = List.generate(4000000, Item.new);
  // Each leaves a port open for a moment.
  await stdin.drain<void>();
  await Future<void>.delayed(const Duration(milliseconds: 1));
  await Process.run('true', []);
  final child = await Process.start('sleep', ['0.05'], mode: ProcessStartMode.inheritStdio);
  await child.exitCode;
  if (arguments.first == 'runs-on') Timer(const Duration(milliseconds: 1), () {});
  print(items.length);
}
