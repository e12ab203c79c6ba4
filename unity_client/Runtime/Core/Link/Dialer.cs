using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Security.Authentication;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>Opens a WebSocket by hand, because Mono's ClientWebSocket leaves Nagle on and cannot pin.</summary>
    static class Dialer
    {
        const int MaxHeaderBytes = 16 << 10;
        const string AcceptSalt = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

        /// <summary>
        /// `trusted` is the fingerprint that the user confirmed, or null. Cancelling closes the socket, during the call
        /// or at any time after it.
        /// </summary>
        public static WebSocket Dial(Address address, string trusted, CancellationToken cancel)
        {
            Stream stream = new NetworkStream(Connect(address, cancel));
            if (address.Secure) stream = Encrypt(stream, address, trusted, cancel);
            Upgrade(stream, address, cancel);
            return WebSocket.CreateFromStream(stream, false, null, Timeout.InfiniteTimeSpan);
        }

        static Socket Connect(Address address, CancellationToken cancel)
        {
            SocketException failure = new SocketException((int)SocketError.HostNotFound);
            foreach (IPAddress ip in Resolve(address.Host, cancel).OrderBy(ip => ip.AddressFamily))
            {
                try
                {
                    var socket = new Socket(ip.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                    cancel.Register(socket.Close);
                    socket.ConnectAsync(ip, address.Port).Wait(cancel);
                    return socket;
                }
                catch (Exception error) when (error.GetBaseException() is SocketException cause)
                {
                    failure = cause;
                }
            }
            throw new LinkException(failure.SocketErrorCode switch
            {
                SocketError.HostNotFound => $"The name {address.Host} is not known. Try the server's IP address.",
                SocketError.ConnectionRefused when address.IsLoopback =>
                    $"No server runs on this device at {address}. A headset needs the address of `vrflow serve --lan`.",
                SocketError.ConnectionRefused =>
                    $"Nothing listens at {address}. Is `vrflow serve --lan` running there?",
                SocketError.AccessDenied => "This app may not use the network. It needs the internet permission.",
                _ => $"Cannot reach {address} ({failure.SocketErrorCode}). Is this device on the server's network?",
            });
        }

        static IPAddress[] Resolve(string host, CancellationToken cancel)
        {
            if (IPAddress.TryParse(host, out IPAddress ip)) return new[] { ip };
            try
            {
                var lookup = Dns.GetHostAddressesAsync(host);
                lookup.Wait(cancel);
                return lookup.Result;
            }
            catch (AggregateException)
            {
                return Array.Empty<IPAddress>();
            }
        }

        static Stream Encrypt(Stream plain, Address address, string trusted, CancellationToken cancel)
        {
            UntrustedException doubt = null;
            var stream = new SslStream(plain, false, (sender, certificate, chain, errors) =>
            {
                if (certificate == null) return false;
                string fingerprint = Blob.HashOf(certificate.GetRawCertData());
                if (trusted == null ? errors == SslPolicyErrors.None : trusted == fingerprint) return true;
                doubt = new UntrustedException(fingerprint, trusted != null);
                return false;
            });
            try
            {
                // TLS 1.2 is the newest that Unity's runtimes all have.
                stream.AuthenticateAsClientAsync(address.Host, null, SslProtocols.Tls12, false).Wait(cancel);
                return stream;
            }
            catch (AggregateException error)
            {
                cancel.ThrowIfCancellationRequested();
                throw doubt
                    ?? new LinkException(
                        $"{address} does not answer in TLS. If it is meant to be plain, type ws:// first.",
                        cause: error.GetBaseException());
            }
        }

        static void Upgrade(Stream stream, Address address, CancellationToken cancel)
        {
            string key = Convert.ToBase64String(Guid.NewGuid().ToByteArray());
            byte[] request = Encoding.ASCII.GetBytes(
                $"GET {address.Path} HTTP/1.1\r\nHost: {address.HostAndPort}\r\nUpgrade: websocket\r\n"
                + $"Connection: Upgrade\r\nSec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n");
            string reply = "";
            try
            {
                stream.WriteAsync(request, 0, request.Length).Wait(cancel);
                reply = ReadHeader(stream, cancel);
            }
            catch (AggregateException)
            {
                cancel.ThrowIfCancellationRequested();
            }
            using var sha = new SHA1Managed();
            string accept = Convert.ToBase64String(sha.ComputeHash(Encoding.ASCII.GetBytes(key + AcceptSalt)));
            Match status = Regex.Match(reply, @"^HTTP/1\.\d (\d{3})");
            if (status.Groups[1].Value == "101" && reply.Contains(accept)) return;
            string detail = status.Success ? $" (HTTP {status.Groups[1]})" : "";
            string advice = address.Secure ? "" : " If it serves TLS, type wss:// first.";
            throw new LinkException($"{address} did not answer as a vrflow server{detail}.{advice}");
        }

        /// <summary>A byte at a time, so as to take nothing that belongs to the first message.</summary>
        static string ReadHeader(Stream stream, CancellationToken cancel)
        {
            var header = new byte[MaxHeaderBytes];
            int length = 0;
            while (length < header.Length && (length < 4 || BitConverter.ToInt32(header, length - 4) != 0x0a0d0a0d))
            {
                var read = stream.ReadAsync(header, length, 1);
                read.Wait(cancel);
                if (read.Result == 0) break;
                length++;
            }
            return Encoding.ASCII.GetString(header, 0, length);
        }
    }
}
