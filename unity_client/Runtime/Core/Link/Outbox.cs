using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>One connection's messages to the server. Posting never waits for the network or allocates.</summary>
    public sealed class Outbox
    {
        sealed class Batch
        {
            public readonly Writer Bytes = new Writer();
            public readonly List<int> Ends = new List<int>(64);
        }

        readonly object gate = new object();
        Batch waiting = new Batch(), leaving = new Batch();
        bool closed;

        public void Hello(ClientOptions options, string resume)
        {
            lock (gate)
                Post(waiting.Bytes.Hello(
                    Protocol.Version, options.Role, options.Code, options.Name, resume, options.Plain, options.Rate,
                    options.Pin, every_knot: false));
        }

        public void Ack(long tick)
        {
            lock (gate) Post(waiting.Bytes.Ack(tick));
        }

        public void Ping(double now)
        {
            lock (gate) Post(waiting.Bytes.Ping(now));
        }

        public void Fetch(string hash, int offset)
        {
            lock (gate) Post(waiting.Bytes.Fetch(hash, offset));
        }

        public void Subscribe(string stream, bool on)
        {
            lock (gate) Post(waiting.Bytes.Subscribe(stream, on));
        }

        public void Set(string control, FloatOrText value)
        {
            lock (gate) Post(waiting.Bytes.Set(control, value));
        }

        public void Pose(string tool, double wall, Vector3 position, Vector3 direction, float trigger, Vector3 drive)
        {
            lock (gate) Post(waiting.Bytes.Pose(tool, wall, position, direction, trigger, drive));
        }

        /// <summary>What has been posted still goes out, and nothing after it.</summary>
        public void Close()
        {
            lock (gate)
            {
                closed = true;
                Monitor.Pulse(gate);
            }
        }

        /// <summary>Waits a while for messages, and sends those that there are. False once closed.</summary>
        public bool Drain(double patience, Action<ArraySegment<byte>> send)
        {
            bool open;
            lock (gate)
            {
                if (waiting.Ends.Count == 0 && !closed)
                    Monitor.Wait(gate, (int)Math.Ceiling(1000 * Math.Max(patience, 0)));
                (waiting, leaving, open) = (leaving, waiting, !closed);
            }
            int start = 0;
            foreach (int end in leaving.Ends)
            {
                send(leaving.Bytes.Written.Slice(start, end - start));
                start = end;
            }
            leaving.Bytes.Truncate(0);
            leaving.Ends.Clear();
            return open;
        }

        void Post(Writer written)
        {
            List<int> ends = waiting.Ends;
            // A backlog this long means a dead link, which the reader will soon notice.
            if (closed || written.Length > Protocol.MaxUpstreamBytes)
                written.Truncate(ends.Count == 0 ? 0 : ends[ends.Count - 1]);
            else ends.Add(written.Length);
            Monitor.Pulse(gate);
        }
    }
}
