// A heap with known contents. It writes two snapshots to the current folder, and with a VM service, to
// retained.json what the VM itself says that each object of its Own classes retains.
//   dart --enable-vm-service=0 --no-dds zoo.dart
import 'dart:convert';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';
import 'dart:typed_data';

class OwnPayload {
  final bytes = Uint8List(100000);
}

/// The only strong holder of a payload that a weak reference also points at.
class OwnOwner {
  final payload = OwnPayload();
}

class OwnWatcher {
  final WeakReference<Object> watched = WeakReference(owner.payload);
}

class OwnKey {}

class OwnTable {
  final entries = Expando<Object>()..[key] = Uint8List(50000);
}

class OwnSession {
  OwnSession(int number, this.shared) : buffer = Uint8List(100 + number);
  final Uint8List buffer;
  final List<double> shared;
}

class OwnBus {
  final listeners = <int Function()>[];
}

class OwnLink {
  OwnLink(this.next);
  final OwnLink? next;
}

class Values {
  Object small = -5;
  Object wide = -0x7000000000000000;
  Object half = 0.5;
  Object text = String.fromCharCodes('żółw'.codeUnits);
}

final owner = OwnOwner();
final key = OwnKey();
final bus = OwnBus();
final kept = <Object>[];

@pragma('vm:never-inline')
void build() {
  kept.addAll([OwnWatcher(), OwnTable(), Values(), OwnLink(OwnLink(OwnLink(null)))]);
}

@pragma('vm:never-inline')
void openSessions() {
  final shared = List.filled(100, 0.5);
  for (var number = 0; number < 8; number++) {
    final session = OwnSession(number, shared);
    bus.listeners.add(() => session.buffer.length);
  }
}

Future<Map<String, List<int>>> askTheVm(Uri server) async {
  final client = HttpClient();
  Future<dynamic> call(String method, [Map<String, String> parameters = const {}]) async {
    final query = {'isolateId': Service.getIsolateId(Isolate.current), ...parameters};
    final request = await client.getUrl(server.resolve(method).replace(queryParameters: query));
    return jsonDecode(await utf8.decodeStream(await request.close()))['result'];
  }

  final sizes = <String, List<int>>{};
  for (final type in (await call('getClassList'))['classes']) {
    if (!type['name'].startsWith('Own')) continue;
    final found = await call('getInstances', {'objectId': type['id'], 'limit': '100'});
    for (final object in found['instances']) {
      final size = await call('_getRetainedSize', {'targetId': object['id']});
      (sizes[type['name']] ??= []).add(int.parse(size['valueAsString']));
    }
  }
  client.close();
  return sizes;
}

Future<void> main() async {
  build();
  for (final name in ['first', 'second']) {
    openSessions();
    NativeRuntime.writeHeapSnapshotToFile('$name.dartheap');
  }
  final server = (await Service.getInfo()).serverUri;
  if (server != null) File('retained.json').writeAsStringSync(jsonEncode(await askTheVm(server)));
}
