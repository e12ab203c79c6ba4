// Generated from vrflow/protocol by `python -m generate`. Do not edit.

namespace Vrflow.Core
{
    static class Protocol
    {
        public const int Version = 2;
        public const int MaxText = 128;
        public const int ChunkBytes = 65536;
        public const int ChunksInFlight = 8;
        public const int MaxUpstreamBytes = 262144;
        public const int MaxDownstreamBytes = 16777216;
        public const int MaxItems = 65536;
        public const int MaxKnotsHeld = 2048;
        public const double MaxBehind = 2.0;
        public const double CatchUp = 0.02;
        public const double Gap = 2.5;
        public const double StaleAfter = 1.0;
        public const double DeadAfter = 4.0;
        public const int MaxRefinement = 8;
        public const int MaxModes = 4096;
        public const double BehindShownFrom = 0.025;
        public const double BehindStep = 0.01;
    }

    static class OwnConditions
    {
        public static readonly Condition Connecting = new Condition("Connecting", ConditionLevel.Info, "Connecting to {}...");
        public static readonly Condition Loading = new Condition("Loading", ConditionLevel.Info, "Loading the scene: {}%");
        public static readonly Condition Reconnecting = new Condition("Disconnected", ConditionLevel.Error, "Not connected, and trying again. {}");
        public static readonly Condition Disconnected = new Condition("Disconnected", ConditionLevel.Error, "{}");
        public static readonly Condition NoFrames = new Condition("Stale", ConditionLevel.Warning, "No frames are coming from the server. The picture is not live.");
        public static readonly Condition NoPicture = new Condition("No picture", ConditionLevel.Error, "{}");
        public static readonly Condition Behind = new Condition("Playing {} ms behind", ConditionLevel.Warning, "");
        public static readonly Condition Connected = new Condition("Connected", ConditionLevel.Good, "");
        public static readonly Condition NotLive = new Condition("Stale", ConditionLevel.Warning, "The picture is not live.");
    }
}
