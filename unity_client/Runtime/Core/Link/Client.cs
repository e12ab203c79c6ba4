using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    public sealed class ClientOptions
    {
        public string Address = "", Code = "", Name = "";

        /// <summary>With the name, it finds a trainee's earlier results.</summary>
        public string Pin = "";

        /// <summary>The token of a trainee who is only correcting their name.</summary>
        internal string Resume = "";

        /// <summary>"viewer", "trainee" or "instructor". Null leaves it to the join code.</summary>
        public string Role;

        /// <summary>Asks for whole textures in place of a basis and knots.</summary>
        public bool Plain;

        /// <summary>The most frames a second. 0 is the server's rate.</summary>
        public double Rate;

        /// <summary>A copy without what pasting adds, and with a link's join code moved out of the address.</summary>
        internal ClientOptions Tidy()
        {
            var tidy = (ClientOptions)MemberwiseClone();
            (string address, string linked) = Core.Address.Split(Address ?? "");
            string code = Core.Address.Clean(Code);
            (tidy.Address, tidy.Code, tidy.Name) = (address, code == "" ? linked : code, (Name ?? "").Trim());
            return tidy;
        }
    }

    public enum LinkState { Idle, Connecting, NeedsTrust, Loading, Live, Stale, Reconnecting, Paused, Refused }

    /// <summary>
    /// A link that keeps itself up. Its own threads receive, decode and acknowledge, so nothing piles up while
    /// the caller is away. Call every member from one thread; none of them waits for the network.
    /// </summary>
    public sealed class Client : IDisposable
    {
        const int MaxText = Protocol.MaxText;
        const double HitchSeconds = 0.15;

        readonly Storage storage;
        readonly ConditionList conditions = new ConditionList();
        ClientOptions asked;
        Redialer link;
        Receiver receiver;
        UntrustedException doubt;
        string problem = "", percentText;
        int percent = -1;
        bool paused;
        double updated = double.NegativeInfinity, recovered;

        public Client(Storage storage) => this.storage = storage;

        /// <summary>This and the other properties change only inside this class's calls.</summary>
        public LinkState State { get; private set; }

        /// <summary>What to tell the user about the link. It is "" while all is well.</summary>
        public string Message { get; private set; } = "";

        /// <summary>What to tell the user about the link and the picture, the weightiest first.</summary>
        public IReadOnlyList<Condition> Conditions => conditions.Items;

        /// <summary>For a log: the runtime's own error behind `Message`, where that may say more. Or null.</summary>
        public Exception Cause { get; private set; }

        /// <summary>What the user should compare with the server's, while the state is NeedsTrust.</summary>
        public string CheckCode => doubt?.CheckCode ?? "";

        /// <summary>Null until the first has come. It stays while the link is down.</summary>
        public Scene Scene { get; private set; }

        public Welcome Welcome { get; private set; }

        /// <summary>How often the link has come back to a restarted server.</summary>
        public int Restarts { get; private set; }

        public double RoundTrip => receiver?.Clock.RoundTrip ?? 0;

        /// <summary>Frames on the current connection.</summary>
        public long Frames => receiver?.Frames ?? 0;

        /// <summary>Bytes of bases that the current connection had to download.</summary>
        public long BytesFetched => link?.Connection?.Loader.BytesFetched ?? 0;

        public event Action<ServerEvent> EventCame;

        /// <summary>The server has let in a link that was made with these options.</summary>
        internal event Action<ClientOptions> Welcomed;

        public void Connect(ClientOptions options)
        {
            Disconnect();
            try
            {
                (asked, options) = (options, options.Tidy());
                var address = new Address(options.Address);
                if (Math.Max(options.Code.Length, options.Name.Length) > MaxText)
                    throw new FormatException($"The join code or the name is past the limit of {MaxText} characters.");
                link = new Redialer(address, options, storage, paused);
            }
            catch (FormatException error)
            {
                problem = error.Message;
            }
            Update();
        }

        public void Disconnect()
        {
            link?.Stop();
            (link, receiver, Scene, Welcome, problem) = (null, null, null, null, "");
            Update();
        }

        /// <summary>
        /// Like `Disconnect`, but waits until every thread and socket is gone, as a domain reload needs.
        /// </summary>
        public void Dispose()
        {
            Redialer last = link;
            Disconnect();
            last?.Join();
        }

        /// <summary>Hangs up while the app sleeps, and afterwards comes back as the same client.</summary>
        public void SetPaused(bool value)
        {
            paused = value;
            link?.SetPaused(value);
        }

        /// <summary>The user has seen `CheckCode` on the server: pin that certificate and go on.</summary>
        public void Trust() => link?.Trust(doubt);

        /// <summary>Call it once for each picture, which will be seen `lead` seconds from now.</summary>
        public void Update(double lead = 0)
        {
            Connection connection = link?.Connection;
            receiver = connection?.Receiver;
            if (receiver?.Welcome != null && receiver.Welcome != Welcome)
            {
                if (Welcome != null && Welcome.Instance != receiver.Welcome.Instance) Restarts++;
                Welcome = receiver.Welcome;
                Welcomed?.Invoke(asked);
            }
            Scene current = receiver?.Scene;
            Scene = current ?? Scene;
            double local = ServerClock.Local;
            if (local - updated > HitchSeconds) recovered = local + 2 * HitchSeconds;
            updated = local;
            double wall = current == null ? double.NaN : receiver.Clock.At(local);
            bool fresh = current != null && wall - receiver.FrameWall < Protocol.StaleAfter + RoundTrip / 2;
            Scene?.Advance(wall + lead, !fresh, local < recovered);
            if (current != null) Subscribe();
            Describe(connection, current != null && receiver.Frames > 0, fresh);
            while (link != null && link.Events.TryDequeue(out ServerEvent news)) EventCame?.Invoke(news);
        }

        /// <summary>
        /// Moves a slider or enters a number. Like the other commands, it is dropped while the link is down.
        /// </summary>
        public void Set(string control, double value) => Outbox?.Set(control, new FloatOrText(value));

        public void Choose(string control, string option) => Outbox?.Set(control, new FloatOrText(option));

        public void Press(string control) => Outbox?.Set(control, default);

        /// <summary>Where a pointer's tip is now, in the scene's axes, and how a rider wants to move.</summary>
        public void Pose(string tool, Vector3 position, Vector3 direction, float trigger, Vector3 drive = default)
        {
            double wall = receiver?.Clock.At(ServerClock.Local) ?? double.NaN;
            if (!double.IsNaN(wall)) Outbox?.Pose(tool, wall, position, direction, trigger, drive);
        }

        Outbox Outbox => receiver?.Scene == null ? null : receiver.Outbox;

        void Subscribe()
        {
            foreach (Control control in Scene.Controls)
                if (control.TakeReport() is string view) Choose(control.Id, view);
            foreach (FlowStream stream in Scene.Streams)
            {
                if (!stream.Optional) continue;
                bool changed = stream.InUse
                    ? receiver.Subscribed.Add(stream.Name)
                    : receiver.Subscribed.Remove(stream.Name);
                if (changed) receiver.Outbox.Subscribe(stream.Name, stream.InUse);
            }
        }

        void Describe(Connection connection, bool flowing, bool fresh)
        {
            LinkException failure = link?.Failure;
            if (link == null && problem == "")
            {
                (State, Message) = (LinkState.Idle, "");
                conditions.Clear();
            }
            else if (link == null) Say(LinkState.Refused, OwnConditions.Disconnected, problem);
            else if (paused) Say(LinkState.Paused, OwnConditions.Disconnected, "Paused.");
            else if (!flowing && failure == null) Say(LinkState.Connecting, OwnConditions.Connecting, link.Target);
            else if (!flowing && failure.Retry)
            {
                Say(LinkState.Reconnecting, OwnConditions.Reconnecting, failure.Message);
                Message = failure.Message;
            }
            else if (!flowing)
                Say(failure is UntrustedException ? LinkState.NeedsTrust : LinkState.Refused,
                    OwnConditions.Disconnected, failure.Message);
            else if (!fresh) Say(LinkState.Stale, OwnConditions.NoFrames);
            else if (LacksBasis())
            {
                if (percent != connection.Loader.Percent) percentText = $"{percent = connection.Loader.Percent}";
                Say(LinkState.Loading, OwnConditions.Loading, percentText);
            }
            else
            {
                (State, Message) = (LinkState.Live, "");
                conditions.SayServers(Scene.MainStream);
            }
            Cause = flowing ? null : failure?.InnerException;
            doubt = State == LinkState.NeedsTrust ? (UntrustedException)failure : null;
        }

        void Say(LinkState state, Condition own, string with = "") =>
            (State, Message) = (state, conditions.SayOwn(own, with).Detail);

        bool LacksBasis()
        {
            foreach (FlowStream stream in Scene.Streams)
                if (stream.Modes > 0 && stream.Basis == null && (!stream.Optional || stream.InUse)) return true;
            return false;
        }
    }
}
