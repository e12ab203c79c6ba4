using System;
using System.IO;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>One attempt at a link, from dialling to its end, with a thread each to read, write and load.</summary>
    sealed class Connection
    {
        const int DialMilliseconds = 5000, GoodbyeMilliseconds = 250;
        const int SilenceMilliseconds = (int)(1000 * Protocol.DeadAfter), Longest = Protocol.MaxDownstreamBytes;

        public readonly Receiver Receiver;
        public readonly BasisLoader Loader;

        readonly Address address;
        readonly CancellationTokenSource end = new CancellationTokenSource();
        Exception failure;
        volatile bool leaving, open;

        public Connection(Address address, Receiver receiver, Storage storage) =>
            (this.address, Receiver, Loader) = (address, receiver, new BasisLoader(receiver, storage));

        /// <summary>Blocks while the link lasts, and returns why it ended.</summary>
        public LinkException Run(string trusted)
        {
            Thread writer = null, loader = null;
            WebSocket socket = null;
            Guarded(() =>
            {
                Extend(DialMilliseconds);
                socket = Dialer.Dial(address, trusted, end.Token);
                open = true;
                writer = Start("vrflow writer", () => Write(socket));
                loader = Start("vrflow basis", () => Loader.Run(end.Token));
                Read(socket);
            });
            Receiver.Outbox.Close();
            writer?.Join();
            loader?.Join();
            socket?.Dispose();
            return failure as LinkException ?? Explain(failure.GetBaseException());
        }

        /// <summary>Returns at once. What has been posted, and a close frame, get a moment to go out.</summary>
        public void Leave()
        {
            lock (end)
            {
                leaving = true;
                end.CancelAfter(open ? GoodbyeMilliseconds : 0);
            }
            Receiver.Outbox.Close();
        }

        void Read(WebSocket socket)
        {
            var buffer = new byte[128 << 10];
            int length = 0;
            while (true)
            {
                Extend(SilenceMilliseconds);
                if (length == buffer.Length)
                    Array.Resize(ref buffer, Math.Min(2 * length, Longest + 1));
                var free = new ArraySegment<byte>(buffer, length, buffer.Length - length);
                var receiving = socket.ReceiveAsync(free, CancellationToken.None);
                receiving.Wait(end.Token);
                WebSocketReceiveResult part = receiving.Result;
                if (part.MessageType == WebSocketMessageType.Close)
                    throw new LinkException("The server closed the link.");
                if (part.MessageType == WebSocketMessageType.Text)
                    throw new ProtocolException("a message is text, but the protocol's messages are binary");
                if ((length += part.Count) > Longest)
                    throw new ProtocolException($"a message is past the limit of {Longest} bytes");
                if (!part.EndOfMessage) continue;
                Receiver.Receive(buffer, length, ServerClock.Local);
                length = 0;
            }
        }

        void Write(WebSocket socket)
        {
            Action<ArraySegment<byte>> send = message =>
                socket.SendAsync(message, WebSocketMessageType.Binary, true, CancellationToken.None).Wait(end.Token);
            try
            {
                for (double due = 0; Receiver.Outbox.Drain(due - ServerClock.Local, send);)
                {
                    if (ServerClock.Local < due) continue;
                    Receiver.Outbox.Ping(ServerClock.Local);
                    due = ServerClock.Local + Receiver.Clock.PingInterval;
                }
                socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", CancellationToken.None).Wait(end.Token);
            }
            // The reader reports a broken link, once it has taken any refusal that says why.
            catch (Exception error) when (IsBrokenLink(error.GetBaseException())) { }
        }

        void Extend(int milliseconds)
        {
            lock (end)
                if (!leaving) end.CancelAfter(milliseconds);
        }

        Thread Start(string name, Action work)
        {
            var thread = new Thread(() => Guarded(work)) { Name = name, IsBackground = true };
            thread.Start();
            return thread;
        }

        void Guarded(Action work)
        {
            try { work(); }
            catch (Exception error)
            {
                bool silence = end.IsCancellationRequested;
                Interlocked.CompareExchange(ref failure, silence ? new TimeoutException() : error, null);
                end.Cancel();
            }
        }

        LinkException Explain(Exception error) => error switch
        {
            TimeoutException when open => new LinkException($"{address} has gone silent."),
            TimeoutException => new LinkException(
                $"No answer from {address}. Check the address, the Wi-Fi network and the server's firewall."),
            ProtocolException => new LinkException($"The server broke the protocol: {error.Message}."),
            _ when IsBrokenLink(error) => new LinkException($"Lost the link to {address}."),
            _ => new LinkException($"The client failed with {error.GetType().Name}: {error.Message}", cause: error),
        };

        static bool IsBrokenLink(Exception error) =>
            error is IOException || error is SocketException || error is WebSocketException
            || error is ObjectDisposedException || error is OperationCanceledException;
    }
}
