using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>The thread that makes one connection after another to one address.</summary>
    sealed class Redialer
    {
        const int FirstWait = 100, LongestWait = 2000, JoinMilliseconds = 2000, SteadyFrames = 20;

        /// <summary>The address, as it is shown.</summary>
        public readonly string Target;

        readonly Address address;
        readonly ClientOptions options;
        readonly Storage storage;
        readonly Thread thread;
        readonly object gate = new object();
        volatile Connection connection;
        volatile LinkException failure;
        Receiver receiver = new Receiver();
        string trusted;
        volatile bool interrupted;
        bool paused, stopped;

        public Redialer(Address address, ClientOptions options, Storage storage, bool paused)
        {
            (this.address, this.options, this.storage, this.paused) = (address, options, storage, paused);
            (Target, Events) = (address.ToString(), receiver.Events);
            thread = new Thread(Run) { Name = "vrflow reader", IsBackground = true };
            thread.Start();
        }

        public ConcurrentQueue<ServerEvent> Events { get; }

        /// <summary>Null between attempts, and while hanging up.</summary>
        public Connection Connection => interrupted ? null : connection;

        /// <summary>Why the last attempt ended, unless it was this side's wish.</summary>
        public LinkException Failure => failure;

        string TrustKey => $"certificate {address.HostAndPort}";

        /// <summary>Only the certificate that the user was asked about is pinned, and never a later one.</summary>
        public void Trust(UntrustedException doubt)
        {
            lock (gate)
            {
                if (doubt == null || doubt != failure) return;
                (trusted, failure) = (doubt.Fingerprint, null);
                Monitor.Pulse(gate);
            }
            storage.WriteNote(TrustKey, trusted);
        }

        public void SetPaused(bool value)
        {
            lock (gate)
            {
                paused = value;
                if (paused) HangUp();
                Monitor.Pulse(gate);
            }
        }

        public void Stop()
        {
            lock (gate)
            {
                stopped = true;
                HangUp();
                Monitor.Pulse(gate);
            }
        }

        public void Join() => thread.Join(JoinMilliseconds);

        void HangUp()
        {
            interrupted = connection != null;
            connection?.Leave();
        }

        void Run()
        {
            trusted = storage.ReadNote(TrustKey);
            string resume = options.Resume;
            for (int wait = FirstWait; Begin(); wait = Math.Min(2 * wait, LongestWait))
            {
                receiver.Outbox.Hello(options, resume);
                LinkException end = connection.Run(trusted);
                resume = receiver.Welcome?.Resume ?? resume;
                // A server that fails right after each welcome must not be dialled ten times a second.
                if (receiver.Frames > SteadyFrames) wait = FirstWait;
                lock (gate)
                {
                    (failure, connection) = (interrupted ? null : end, null);
                    if (!interrupted && end.Retry) Monitor.Wait(gate, wait);
                }
            }
        }

        bool Begin()
        {
            lock (gate)
            {
                while (!stopped && (paused || failure?.Retry == false)) Monitor.Wait(gate);
                if (stopped) return false;
                receiver = new Receiver(receiver);
                (connection, interrupted) = (new Connection(address, receiver, storage), false);
                return true;
            }
        }
    }
}
